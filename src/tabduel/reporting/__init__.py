"""What people and programs read: the page, the terminal summary and the exports."""
