"""What an AppProject permits: repositories, destinations, kinds and sync windows."""
