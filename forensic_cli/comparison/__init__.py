"""Two pictures of which one was made from the other: how they lie on each other, and what differs."""
