from common.env import env

# The longest that the transfer of one file may take, in or out.
MAX_FETCH_MINUTES = env.float("KBAPP_MAX_FETCH_MINUTES", 360)
