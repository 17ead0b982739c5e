"""From a goal to an approved plan. Code drives the phases and checks each result; models fill them in."""
