package peer;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

@SpringBootApplication
public class Peer {
    /** Starts on a free port, and then writes that port to the file that the first argument names. */
    public static void main(String[] arguments) throws IOException {
        var environment = SpringApplication.run(Peer.class).getEnvironment();
        Files.writeString(Path.of(arguments[0]), environment.getRequiredProperty("local.server.port"));
    }
}
