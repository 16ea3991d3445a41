"""Pictures of meshes, scenes and recordings. Stepping a scene never imports any of this."""
