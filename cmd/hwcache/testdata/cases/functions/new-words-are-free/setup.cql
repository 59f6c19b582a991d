-- The words that GAPL has gained still name variables.
create table N (v integer);
