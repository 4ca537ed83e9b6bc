"""Each published study's protocol: its tasks, splits, curation and scores."""
