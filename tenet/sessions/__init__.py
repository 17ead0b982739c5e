"""Session branches: a conversation's own edits, told apart from the user's, judged and merged."""
