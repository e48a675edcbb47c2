"""The guard: a validating admission webhook that records, warns of or denies edits that drift.

`server` receives a `review`. `requester` says who sent it, `judge` what drift it would make, and
`wording` what to tell the user. `ledger` matches reviews to the writes that were stored, to name
their users. `registration` and `certificate` make the API server call, and `guard` joins them all.
"""
