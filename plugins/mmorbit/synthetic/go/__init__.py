"""The GO set: simulated radar images of dihedrals, plates and cylinders."""
