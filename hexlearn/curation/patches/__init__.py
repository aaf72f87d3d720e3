"""Write accepted rows in the formats that ontology tools apply."""
