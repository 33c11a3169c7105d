/* For `weaken` and `fence`: a numbered memory order, which can be changed after compiling. */
#ifdef __cplusplus
extern "C"
#endif
int __axiomatic_order(int site, int order);

#define __axiomatic_site(site, order) ((__typeof__(order))__axiomatic_order(site, (int)(order)))
