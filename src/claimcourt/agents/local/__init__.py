"""A Hugging Face model in this process, playing many episodes at once."""

from claimcourt.agents.local.quiet import mute_strays

mute_strays()
