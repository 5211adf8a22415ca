"""The courtroom page: play a claim, watch an agent, and see what calibration means."""

from claimcourt.web.routes import mount

__all__ = ["mount"]
