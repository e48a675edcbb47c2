"""Attribution in the daemon, which sees each write as it happens and remembers its author."""
