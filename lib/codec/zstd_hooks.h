#ifndef CT_CODEC_ZSTD_HOOKS_H
#define CT_CODEC_ZSTD_HOOKS_H

/* Call it for each plugin, which may lie where another did, and bring hooks of its own. */
void ct_zstd_hooks_notice_plugin(void);

#endif
