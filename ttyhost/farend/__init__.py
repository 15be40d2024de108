"""The far end of a wire: a terminal's paper, someone to type at it, and the judge of that paper."""
