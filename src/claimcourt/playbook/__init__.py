"""A playbook: a policy fitted to a table, with its certificate, stored in a folder and used on new claims."""
