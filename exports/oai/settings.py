from common.env import env

# The most records in one OAI-PMH response.
OAI_PAGE_SIZE = max(env.int("KBAPP_OAI_PAGE_SIZE", 1000), 1)
