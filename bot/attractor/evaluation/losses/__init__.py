"""Where runs lost time and money, which failures repeat, and how each was recovered."""
