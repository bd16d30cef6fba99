"""Any prose format as a row of paragraphs, which `sync` keeps or replaces one by one."""
