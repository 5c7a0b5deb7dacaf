"""From a corpus to a model: the plan, the experts, and combining them."""
