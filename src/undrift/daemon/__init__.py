"""`undrift watch`: the controllers, self-heal, history, notifications, metrics and the guard."""
