"""The weights that decide which change of values is tried first.

A change's score is the sum of the weights that apply to it. Only the order matters, since every
change is proven by a render. A wrong weight can cost time, miss a key, or choose the less fitting
of two keys that render alike. It cannot give a wrong render.
"""

# What ties a key to a field. A key with no tie is tried only if it holds the old value.

# The key has the field's name, as `replicas` has. One with only some of its words gets that share.
SAME_NAME = 2.0
# The template uses the key at the field. That is half of SAME_NAME, because the block below a
# field such as `args` may use dozens of keys.
AT_FIELD = 1.0
# The template uses the key for just this flag or variable. That must outweigh the name and the
# place of `extraArgs` together, so that `logLevel` comes first.
MADE_FOR_SETTING = 4.0

# What the key holds now. An empty key scores nothing here.

# It holds the field's old value, or a part of it. That says as much as an equal name.
HOLDS_OLD = 2.0
# It holds an unrelated value or another type, so the template probably uses it for something else.
HOLDS_OTHER = -1.0

# What speaks for a key whatever is put in it.

# The object's own template uses it. Without this, the like key of another workload would tie.
USED = 2.0
# The share of its path's words that the object or the field has too. It puts `replica.resources`
# before `metrics.resources`, and is small enough to decide only between keys of one name.
SAME_CONTEXT = 0.9
# It takes anything or reaches many objects, as `extraEnv` and `commonLabels` do. It then comes
# after a key that is made for the field, and still before an unrelated one.
CATCH_ALL = -0.5
