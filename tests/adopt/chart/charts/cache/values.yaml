megabytes: 64
options: {eviction: lru}
