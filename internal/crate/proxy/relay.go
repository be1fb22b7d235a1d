package proxy

import (
	"bufio"
	"io"
	"net"
)

// A peer is a connection, and the reader that may hold its next bytes.
type peer struct {
	net.Conn
	in *bufio.Reader
}

func closeWrite(conn net.Conn) {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	} else {
		_ = conn.Close()
	}
}

// pipe copies until from has no more to say, which may be long before to has.
func pipe(to, from peer) {
	if _, err := from.in.WriteTo(to.Conn); err != nil {
		_ = to.Close()
		_ = from.Close()
	}
	closeWrite(to.Conn)
}

const connected = "HTTP/1.1 200 Connection established\r\n\r\n"

func tunnel(client, server peer) {
	if _, err := io.WriteString(client, connected); err != nil {
		return
	}
	sent := make(chan struct{})
	go func() {
		pipe(server, client)
		close(sent)
	}()
	pipe(client, server)
	<-sent
}

// forward passes one plain request on and its response back.
func forward(req *request, way route, client, server peer) {
	toProxy := way.via != nil && !way.via.socks()
	out := req.onward(toProxy)
	if toProxy {
		way.via.authorize(out.header)
	}
	if err := out.writeTo(server); err != nil {
		answer(client.Conn, "502 Bad Gateway", err.Error())
		return
	}
	// The body goes alongside, since a server may answer before it has it all.
	go func() {
		err := req.copyBody(server.Conn, client.in)
		if _, gone := io.Copy(io.Discard, client.in); err != nil || gone != nil {
			_ = server.Close()
		}
	}()
	for {
		response, err := readHead(server.in)
		if err != nil {
			answer(client.Conn, "502 Bad Gateway", "the answer from "+req.target()+": "+err.Error())
			return
		}
		interim := response.status()/100 == 1
		if !interim {
			response.lastOnConnection()
		}
		if response.writeTo(client) != nil {
			return
		}
		if !interim {
			_, _ = server.in.WriteTo(client.Conn)
			linger(client.Conn)
			return
		}
	}
}
