"""What a file claims about its origin. Of all this, only a declaration of generative AI bears on the verdict."""
