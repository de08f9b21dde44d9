//! Growth and jumps over long histories, played in memory through the real builder and store.

mod fortnight;
mod model;
mod namespace;
