"""From what a user names to pictures: files, folders, lists, and the members of containers."""
