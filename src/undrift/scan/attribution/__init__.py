"""The last step of a check: it names the user behind each finding, and the time of the write.

`change` has the shared types, `step` asks each source of evidence in turn, and `deduction` decides
what a log of writes proves. `audit` reads Kubernetes audit logs.
"""
