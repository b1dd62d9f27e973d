// Runs a statement through Trino's Java client over TLS, once for each log-in, and prints the rows or the refusal.
// Arguments: URL TRUST_STORE SQL LOGIN..., where a log-in is USER:PASSWORD or a token.
import io.airlift.units.Duration;
import io.trino.client.ClientSession;
import io.trino.client.OkHttpUtil;
import io.trino.client.StatementClient;
import io.trino.client.StatementClientFactory;
import java.net.URI;
import java.time.ZoneId;
import java.util.Locale;
import java.util.Optional;
import okhttp3.OkHttpClient;

public class LoginClient {
    public static void main(String[] arguments) {
        Optional<String> none = Optional.empty();
        for (int i = 3; i < arguments.length; i++) {
            String[] login = arguments[i].split(":", 2);
            OkHttpClient.Builder http = new OkHttpClient.Builder();
            OkHttpUtil.setupSsl(http, none, none, none, Optional.of(arguments[1]), none, none, false);
            http.addInterceptor(login.length == 2 ? OkHttpUtil.basicAuth(login[0], login[1]) : OkHttpUtil.tokenAuth(login[0]));
            ClientSession session = ClientSession.builder()
                    .server(URI.create(arguments[0]))
                    .principal(login.length == 2 ? Optional.of(login[0]) : none)
                    .source("test")
                    .timeZone(ZoneId.of("UTC"))
                    .locale(Locale.ROOT)
                    .clientRequestTimeout(Duration.valueOf("30s"))
                    .build();
            try (StatementClient client = StatementClientFactory.newStatementClient(http.build(), session, arguments[2])) {
                for (; client.isRunning(); client.advance()) {
                    if (client.currentData().getData() != null) {
                        client.currentData().getData().forEach(System.out::println);
                    }
                }
            } catch (RuntimeException refusal) {
                System.out.println(refusal.getMessage().lines().findFirst().orElse(""));
            }
        }
        System.exit(0);
    }
}
