/* Hands the call buffer to hosts that cannot open it in /proc, such as those of another user. */
#ifndef CT_CLI_LAUNCH_BUFFER_SOCKET_H
#define CT_CLI_LAUNCH_BUFFER_SOCKET_H

/* Anyone who knows `path`, which is in `folder`, may connect. Returns the socket or -errno. */
int ct_buffer_socket_open(const char *folder, const char *path);

/* Sends the descriptor to each that connects, until another thread stops it. */
void ct_buffer_socket_serve(int listener, int buffer_fd);
void ct_buffer_socket_stop(int listener);

#endif
