"""An insurer's own past claims, as `claimcourt import` stores them. There is no book here."""
