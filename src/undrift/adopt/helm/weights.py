"""The weights that decide which change of values is tried first.

A change's score is the sum of three things: how well the key is tied to the field, how well its
present value fits, and its standing in the chart. Only the order matters, as every change is proven
by a render. So a wrong weight can cost time or miss a key, and cannot give the wrong value.
"""

# What ties a key to a field. A key with no tie is tried only if it holds the old value.

# It has the field's name. A name that shares only some words gets that share.
SAME_NAME = 2.0
# The template uses it on the field's own line.
SAME_LINE = 2.0
# It is made for just this flag or variable. This outweighs all that speaks for `extraArgs`.
MADE_FOR_SETTING = 3.0
# The share of SAME_LINE that is left for a key beside the field's parent.
SHARE_AT_PARENT = 0.5
# The share that is left for a part of a map that the template uses whole.
SHARE_OF_PART = 0.4
# The share for a key within the field's block, by the most lines that the block has. The longer
# it is, the less any one key in it stands out.
SHARE_IN_BLOCK = ((3, 0.9), (12, 0.7), (float("inf"), 0.5))

# What the key's present value says.

# It is the old value of the field.
HOLDS_VALUE = 2.0
# It is a part of the old value, or shares items with it.
HOLDS_PART = 1.5
# It is empty, or a switch, so the new value would displace nothing.
HAS_ROOM = 0.3
# It holds something else, which the template probably uses elsewhere.
HOLDS_OTHER = -0.5
# It is of another type than the new value, which the template probably cannot take.
WRONG_TYPE = -1.5
# It is the tag of an image whose repository key holds the old name. In a chart with many images,
# this must outweigh the equal names of all their tags.
HOLDS_IMAGE = 3.0

# The key's standing, whatever is put in it.

# The object's template uses it. Without this, a key of another workload would do as well.
USED = 2.0
# For each word of its path that the object or the field also has, as `master` or `service`.
SHARED_WORD = 0.3
# For each other word, so that a short path comes before a long one.
OTHER_WORD = -0.15
# It takes anything or reaches many objects, as `extraEnv` and `commonLabels` do. This is less than
# SAME_NAME, so that it still comes before unrelated keys.
CATCH_ALL = -0.8
# It belongs to a feature that is switched off.
SWITCHED_OFF = -0.5

# Among the values for one key.

# A form that charts seldom want, such as a whole list where the new item should do.
UNUSUAL = -1.0
# For each further variant. It only breaks ties, in the order in which they are made.
NEXT_VARIANT = -0.15
