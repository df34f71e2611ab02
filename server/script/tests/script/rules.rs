//! What `describe().entities` may say.
