"""What a run does in turn: split the rows, choose settings, select, then finish or refit."""
