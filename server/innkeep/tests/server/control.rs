//! Inputs and the writes of owners, over sockets.
