//! Which entities each member sees, and what they are sent of them.
