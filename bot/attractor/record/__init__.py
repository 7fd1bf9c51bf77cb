"""What every layer writes: events, the journal, proposals, the budget and faults."""
