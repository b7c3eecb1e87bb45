"""What takes several studies: a suite's overall leaderboard, and sweeps."""
