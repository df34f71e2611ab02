//! Every member's view, compared with a brute-force filter.
