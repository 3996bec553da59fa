"""The pages that `governance serve` hosts. `governance.web.app` puts them together."""
