"""The last step of a check: names the user behind each finding, and the time of the write.

`change` has the question and the protocol of a source, `step` asks the sources in turn, and
`deduction` decides what a log of writes proves. `audit` reads Kubernetes audit logs.
"""
