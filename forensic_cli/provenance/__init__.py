"""What a file claims about its origin. These are facts beside the verdict, and never change it."""
