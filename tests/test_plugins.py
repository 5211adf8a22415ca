import pytest

from claimcourt import ClaimcourtError
from claimcourt.plugins import import_object


def test_files_of_one_name_are_told_apart_and_each_runs_once(tmp_path):
    for version in ("v1", "v2"):
        (tmp_path / version).mkdir()
        (tmp_path / version / "random.py").write_text(f"policy = [{version!r}]")
    first, second, again = (import_object(f"{tmp_path}/{v}/random.py:policy") for v in ("v1", "v2", "v1"))
    assert (first, second) == (["v1"], ["v2"]) and again is first


def test_a_file_that_failed_to_load_is_tried_again(tmp_path):
    target = f"{tmp_path}/agent.py:policy"
    with pytest.raises(ClaimcourtError, match="No such file"):
        import_object(target)
    (tmp_path / "agent.py").write_text("policy = 1")
    assert import_object(target) == 1
