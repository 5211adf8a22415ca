"""The folder that `triage` writes. No decision in it is ever replaced by one on other claims."""

import hashlib
from pathlib import Path

from pydantic import ValidationError

from claimcourt import saving
from claimcourt.errors import ClaimcourtError
from claimcourt.tables.certificate import Certificate

CERTIFICATE, DECISIONS, REFERRALS = "triage.json", "decisions.csv", "referrals.csv"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def check_free(out: Path, claims_digest: str | None) -> None:
    """Only our own, unedited decisions on these same claims may be replaced."""
    if out.is_file():
        raise ClaimcourtError(f"{out} is a file; --out names a folder.")
    routed = None
    if (out / CERTIFICATE).exists():
        try:
            routed = Certificate.model_validate_json((out / CERTIFICATE).read_bytes()).new_claims
        except ValidationError:
            raise ClaimcourtError(f"{out / CERTIFICATE} is not ours; choose another --out.") from None
    for path in (out / DECISIONS, out / REFERRALS):
        if not path.exists():
            continue
        if not (routed and claims_digest and routed.claims_digest == claims_digest):
            raise ClaimcourtError(f"{path} exists, and this triage is not its repeat; choose another --out.")
        if digest(path.read_bytes()) not in (routed.decisions_digest, routed.referrals_digest):
            raise ClaimcourtError(f"{path} has your edits; move it aside, or choose another --out.")


def write(
    out: Path, certificate: Certificate, decisions: bytes | None, referrals: bytes | None = None
) -> None:
    files = {name: data for name, data in ((DECISIONS, decisions), (REFERRALS, referrals)) if data}
    files[CERTIFICATE] = f"{certificate.model_dump_json(indent=2)}\n".encode()
    with saving.locked(out), saving.staged(out, *files) as draft:
        # Again, since routing can take hours.
        check_free(out, certificate.new_claims.claims_digest if certificate.new_claims else None)
        for name, data in files.items():
            (draft / name).write_bytes(data)
        (out / REFERRALS).unlink(missing_ok=True)
