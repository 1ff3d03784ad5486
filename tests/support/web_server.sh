# Answers the HTTP request on standard input. The path picks the answer, and any other path gets the request itself.
PATH=/bin
read -r method target version
head="$method $target"
length=0
while read -r line && line=${line%?} && [ "$line" ]; do
  head="$head
$line"
  case $line in [Cc]ontent-[Ll]ength:*) length=${line#*: } ;; esac
done

answer() { # STATUS BODY [HEADER...]
  status=$1 body=$2
  shift 2
  printf 'HTTP/1.1 %s\r\n' "$status"
  printf '%s\r\n' "$@" "Content-Length: $(printf "$body" | wc -c)" ""
  [ "$method" = HEAD ] || printf "$body"
}

case $target in
  /json) answer "200 OK" '{"a": [1, "\303\251"]}' "Content-Type: application/problem+json" "X-Twice: 1" "X-Twice: 2" \
    "Set-Cookie: session=abc; Path=/" "Set-Cookie: theme=dark" ;;
  /latin) answer "200 OK" 'caf\351' "Content-Type: text/plain; charset=iso-8859-1" ;;
  /missing) answer "404 Not Found" "no such page" ;;
  /moved) answer "302 Found" "" "Location: /latin" ;;
  /elsewhere) answer "302 Found" "" "Location: http://other.invalid/" ;;
  /loop) answer "302 Found" "" "Location: /loop" ;;
  /posing) answer "200 OK" "" "Failed: yes" "Changed: yes" "Status: 500" "Ansible-Facts: x" ;;
  /chunked) printf 'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\none\r\n3\r\ntwo\r\n0\r\n\r\n' ;;
  /gzip) printf 'HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n'; printf packed | gzip ;;
  /long) printf 'HTTP/1.0 200 OK\r\n\r\n'; seq 300000 ;;
  /short) printf 'HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nshort' ;;
  /endless) printf 'HTTP/1.0 200 OK\r\n\r\n'; for _ in 1 2 3 4 5 6 7 8; do echo data || break; sleep 1; done ;;
  /silent) sleep 20 ;;
  /count) answer "200 OK" "$(head -c "$length" | wc -c)" ;;
  /record) touch /tmp/recorded; answer "201 Created" "" ;;
  *) printf 'HTTP/1.0 200 OK\r\n\r\n%s\n\n' "$head"; head -c "$length" ;;
esac
