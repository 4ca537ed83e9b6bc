"""How a comparison spends a time budget, so that its duel is fair and its interval narrow."""
