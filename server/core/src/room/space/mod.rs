//! Where entities are, and where they were a moment ago.
