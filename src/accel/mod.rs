//! Ray casting against meshes and instances.
