// There is no binary of libc++, so no member of std::string is left to it: each is compiled where it is used.
#pragma once

#define _LIBCPP_STRING_V1_EXTERN_TEMPLATE_LIST(declare, character)
#define _LIBCPP_STRING_UNSTABLE_EXTERN_TEMPLATE_LIST(declare, character)
