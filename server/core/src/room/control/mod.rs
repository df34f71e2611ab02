//! What players steer: their inputs, and their writes to the entities they own.
