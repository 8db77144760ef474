"""From files to syntax trees, and from those to the names that they declare."""
